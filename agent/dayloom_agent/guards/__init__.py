"""The rules that hold whatever the model does. The graph applies them."""

"""A test notification through each channel."""

from dayloom_contract.results import success
from dayloom_errors import conflict
from dayloom_routines.notifications.channels import Message
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form

_NAMES = {"desktop": "the desktop", "page": "this page"}


def send_test(context: PageContext, _: Form) -> ActionResult:
    states = context.scheduler.outbox.send_now(Message("Dayloom", "This is a test notification."), on_page=True)
    channels = [(_NAMES.get(each["name"], each["name"]), each) for each in states]
    failed = [f"Not sent to {name}. {each['error']}" for name, each in channels if not each["ok"]]
    if not (worked := [name for name, each in channels if each["ok"]]):
        raise conflict("No channel worked.", warnings=failed)
    return success(True, f"Sent to {' and '.join(worked)}.", warnings=failed)

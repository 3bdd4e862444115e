"""Files: writing them privately and durably, and the zip in which an import travels."""

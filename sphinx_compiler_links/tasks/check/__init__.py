"""`check`: walks every link of a built site as a visitor would, with no server."""

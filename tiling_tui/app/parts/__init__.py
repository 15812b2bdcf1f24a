"""The widgets and dialogs that every screen is built from."""

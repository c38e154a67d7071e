"""Match records: writing a finished match as JSON, reading it back, and verifying it."""

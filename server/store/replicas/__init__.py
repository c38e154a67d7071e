"""What replicas tell each other through the store: heartbeats, outages and reports."""

"""One class for each service in proto/, with one method for each RPC. None knows its transport."""

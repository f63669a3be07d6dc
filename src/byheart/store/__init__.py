"""The database, which is the truth. The SQL here runs unchanged on every backend."""

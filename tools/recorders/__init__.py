"""One module per tool that records a trace; see record_fixtures.py."""

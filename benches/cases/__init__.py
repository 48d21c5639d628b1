"""The cases. Each measures one thing and yields its rows of the table."""

"""From recordings to result files, and from those to the tables and the report of their folder."""

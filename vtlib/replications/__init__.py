"""The methods of the three publications, as they were published."""

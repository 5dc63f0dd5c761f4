"""SQL for what is shown: days, overviews and diagnoses."""

"""SQL for the path of a scan: uploads, surveys, models, states and stays."""

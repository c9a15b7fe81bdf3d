"""Reading files, coding ids and splitting."""

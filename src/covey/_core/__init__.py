"""What everything shares: threads, memory, instruction sets, saving, and small structures."""

"""What every algorithm shares: input checks, results, threads, memory, instruction sets."""

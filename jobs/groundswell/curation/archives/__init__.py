"""What archives hold of the seeds, how the seeds' pages fare, and so which to crawl first and how often."""

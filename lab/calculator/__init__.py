"""What a network costs, why, and what a change would do. All of it is arithmetic."""

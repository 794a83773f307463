"""Scripts in a session: each step a call that the user sees, and a journal in the store."""

"""What runs by itself: which modes are in force in a session, and the checks that stop one that does not help."""

"""What a reset should carry over: the brief, the focus line and the audit."""

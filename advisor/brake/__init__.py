"""The brake: pauses a turn that loops or passes its budget, and carries subagents over a plan limit."""

"""What is recorded on the tape: one step of task, network and rules, in all lanes at once."""

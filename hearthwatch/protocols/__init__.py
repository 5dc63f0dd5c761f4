"""What devices send, and its packed form. Each is decoded without input, output or a clock."""

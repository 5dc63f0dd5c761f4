"""The live rules, which read a resident's timeline. Pure: no input, output or clock."""

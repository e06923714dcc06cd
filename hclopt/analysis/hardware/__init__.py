"""A design as hardware has it: what the rules of Vitis and the estimates both ask about."""

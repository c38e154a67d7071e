"""The API: the gate and the calls, which translate, call inward and translate back, and their transports."""

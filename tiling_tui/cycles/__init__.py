"""The per-instruction cycle model of PTO (pto-isa) for Atlas A2 and A3."""

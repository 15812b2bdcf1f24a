"""The screen that asks the PTO cycle model."""

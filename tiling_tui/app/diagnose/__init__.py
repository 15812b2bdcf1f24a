"""The screens for a crash log and for a symptom with no log."""

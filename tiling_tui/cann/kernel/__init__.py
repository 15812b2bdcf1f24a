"""The model of the Ascend C kernel API: what each core of a launch allocates, reads and writes."""

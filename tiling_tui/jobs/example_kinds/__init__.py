"""One module for each kind of rule example, with run(content) returning the findings that a real job gives."""

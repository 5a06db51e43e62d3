def write_seeds(folder):
    """The contents of a section with the key "k" and one block."""
    (folder / "section").mkdir(parents=True, exist_ok=True)
    (folder / "section" / "contents").write_bytes(b"\x01k\x01\x00\x06\x00")

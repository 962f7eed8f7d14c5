"""For tests that forge a row of a store."""


def checksummed(contents: bytes) -> bytes:
    """The contents, followed by their CRC-32C."""
    crc = 0xFFFFFFFF
    for byte in contents:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return contents + (crc ^ 0xFFFFFFFF).to_bytes(4, "little")

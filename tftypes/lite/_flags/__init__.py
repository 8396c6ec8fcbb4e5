"""What a user asks for: the converter's messages as typed records, and their stored forms."""

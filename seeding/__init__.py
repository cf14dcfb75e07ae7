"""Seeders: ways to pick k rows as starting centers."""

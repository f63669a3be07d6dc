"""What may be stored, and how far it is trusted. docs/security.md has the threat model."""

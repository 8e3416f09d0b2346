"""From standards to the amounts in unknown specimens."""

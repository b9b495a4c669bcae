"""Liu et al.: anomalies found by translating the tongue's motion to sound."""

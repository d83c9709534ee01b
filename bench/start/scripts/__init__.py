"""What a user of each tool would write for `hea`, each run as SCRIPT CIRCUIT TABLE OUT CACHE.

The peers keep their loops rolled up, which is what they compile soonest.
"""

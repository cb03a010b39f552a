"""The speed benchmark: python -m scripts.speed FOLDER --peer CCUSAGE"""

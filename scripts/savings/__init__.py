"""The savings benchmark: python -m scripts.savings FOLDER"""

"""The real market's figures. docs/concepts/calibration.md gives the source of each."""

DECISIONS = 7_500_000
TRADES = 300_000
DEPOSITED_ETH = 5_000
VOLUME_ETH = 10_400
BUY_SHARE = 0.61
LAUNCH_BUYERS = 1_544

# At slider levels 1 and 5.
TRADE_RATE = (0.028, 0.168)
SPEND = (0.02, 0.95)

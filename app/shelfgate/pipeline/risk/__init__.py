"""Which changes publish themselves and which wait for a reviewer."""

from shelfgate.pipeline.risk.assessment import Assessment, Assessor, Level
from shelfgate.pipeline.risk.policy import RiskPolicy, current_policy, save_policy
from shelfgate.pipeline.risk.rules import Flag, Rule, rule_title
from shelfgate.pipeline.risk.store import assessor_for, load_assessor, remember_prices
from shelfgate.pipeline.risk.whole_task import hold_limits, hold_sentence, holds_whole_task, recheck_hold, rows_by_rule

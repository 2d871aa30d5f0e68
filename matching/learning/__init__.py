"""Learning a policy from unlabelled records. Start with `model.learn`, which orders the steps.

Columns are read first (`columns`, `readings`; `mapping` for unlike sources). One of three models
then proposes a rule and its passes: `agreement` for people and companies, `similarity` for texts,
and `equal_records` for categories. Labels revise the proposal in `teaching`, and `writer` writes it
as YAML.
"""

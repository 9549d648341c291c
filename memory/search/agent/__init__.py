"""The retrieval agent: a bounded loop of searches and reads over one store, ending in a cited answer."""

from memory.search.agent.loop import EVIDENCE_TOKENS, OUTCOMES, Answer, ask

__all__ = ["EVIDENCE_TOKENS", "OUTCOMES", "Answer", "ask"]

from portal.models.accounts import Branding, Invitation, SignInLink, SignInPolicy
from portal.models.center import CenterCode, CenterVisit
from portal.models.playground import Playground

__all__ = ["Branding", "CenterCode", "CenterVisit", "Invitation", "Playground", "SignInLink", "SignInPolicy"]

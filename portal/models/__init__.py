from portal.models.accounts import Branding, Invitation, SignInLink, SignInPolicy
from portal.models.playground import Playground

__all__ = ["Branding", "Invitation", "Playground", "SignInLink", "SignInPolicy"]

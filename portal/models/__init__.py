from portal.models.accounts import Branding, Invitation, SignInLink, SignInPolicy

__all__ = ["Branding", "Invitation", "SignInLink", "SignInPolicy"]

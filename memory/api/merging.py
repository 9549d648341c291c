"""Merging two tags that are the same person."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.gates import Power, access_tags_to_merge
from memory.actions.merging import merge_participants, preview_merge
from memory.api.base import Endpoint, documented
from memory.api.fields import Tag
from memory.merging.summary import Effect
from memory.shares import SCANS


class TagsToMerge(serializers.Serializer):
    from_tag = Tag(help_text="The tag that gives way. Afterwards it leads to the merged person.")
    into_tag = Tag(help_text="The tag that stays.")


class MergedStore(serializers.Serializer):
    pal_id = serializers.CharField()
    from_memory_store_id = serializers.UUIDField(help_text="It goes on leading to the merged store.")
    memory_store_id = serializers.UUIDField(
        help_text="The same id, if only from_tag had a store with this PAL."
    )
    moved = serializers.DictField(
        child=serializers.IntegerField(),
        help_text="The conversations, facts, events, readings, attempts, themes and pins of from_tag.",
    )
    effects = serializers.DictField(child=serializers.IntegerField(), help_text="How many changes have each.")
    paused = serializers.BooleanField()
    consent = serializers.BooleanField()
    outreach = serializers.BooleanField(help_text="On only if both had it on.")
    withheld_because = serializers.CharField(
        allow_blank=True, help_text="paused, no_consent, held_out or memory_off. Empty while memory is on."
    )
    off_limits_topics = serializers.IntegerField()
    clearing = serializers.BooleanField(
        help_text="A long history is cleared of topics after the merge, and until then serves only pins."
    )


class MergeResult(serializers.Serializer):
    from_tag = serializers.CharField()
    into_tag = serializers.CharField(help_text="The merged person's tag.")
    already_merged = serializers.BooleanField(
        help_text="The tags were one person already, so nothing changes."
    )
    details = serializers.DictField(
        child=serializers.CharField(allow_blank=True), help_text="The merged name, email, phone and timezone."
    )
    stores = MergedStore(many=True, help_text="One for each PAL that knows from_tag.")


class MergeChange(serializers.Serializer):
    effect = serializers.ChoiceField([effect.value for effect in Effect])
    kind = serializers.CharField(
        help_text="`fact`, `event`, `pin`, `words` (of a turn) or `summary_sentence`."
    )
    id = serializers.UUIDField(allow_null=True)
    text = serializers.CharField()
    because_of = serializers.CharField(allow_blank=True, help_text="What the other tag's store holds.")


class StoreToMerge(MergedStore):
    changes = MergeChange(many=True)


class PreviewOfMerge(MergeResult):
    stores = StoreToMerge(many=True, help_text="One for each PAL that knows from_tag.")
    dropped_details = serializers.DictField(
        child=serializers.CharField(), help_text="Those of from_tag that give way to into_tag's."
    )
    warnings = serializers.ListField(child=serializers.CharField(), help_text="One for each safety fact.")


class Merge(Endpoint):
    @documented("Merge two tags that are the same person", body=TagsToMerge, answers={200: MergeResult})
    @SCANS.limit
    def post(self, request: Request) -> Response:
        self.caller.require(Power.ADMIN)
        people = access_tags_to_merge(self.caller, **self.body(TagsToMerge))
        return Response(MergeResult(merge_participants(*people, actor=self.caller.actor)).data)


class MergePreview(Endpoint):
    @documented("Preview merging two tags", query=TagsToMerge, answers={200: PreviewOfMerge})
    @SCANS.limit
    def get(self, request: Request) -> Response:
        people = access_tags_to_merge(self.caller, **self.query(TagsToMerge))
        summary = preview_merge(*people)
        for store_id in summary.stores_read:
            self.store_to_read(str(store_id))
        return Response(PreviewOfMerge(summary).data)

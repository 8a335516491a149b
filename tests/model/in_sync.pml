/* One durable log and its in-sync set, as in src/replication.
 *
 * Nobody here has a reason for what they do: any member may claim the log, and a primary may drop
 * any backup, at any time. That covers false suspicion, time-outs and policies. Any step may wait
 * for ever, which covers partitions, pauses, broken links and lost requests.
 *
 * Orders of events that cannot matter are left out. Records and reports arrive at once: a late
 * record does what an early one would have done, and a late report is the same as a primary that is
 * slow to act on it. A node sees a newer view only when it is about to use it. */
#include "common.pml"

#define RULE_compare_and_swap 1         /* State::execute(Place&) */
#define RULE_only_members_claim 2       /* electable_nodes */
#define RULE_wait_for_members 3         /* Primary::safe_index */
#define RULE_wait_for_joiners 4         /* Primary::safe_index */
#define RULE_join_only_in_step 5        /* Primary::next_placement */
#define RULE_backup_syncs_first 6       /* Backup::report */
#define RULE_primary_syncs_first 7      /* Primary::safe_index */
#define RULE_open_checks_epoch 8        /* Replicator::on_open */
#define RULE_new_epoch_ends_backup 9    /* Replicator::take_part */
#define RULE_stage_before_install 10    /* Backup::on_stage */
#define RULE_lead_in_one_incarnation 11 /* Replicator::take_part */
#define RULE_damaged_stand_down 12      /* Replicator::should_leave */
#define RULE_release_only_unlisted 13   /* Primary::review_feeds */
#define RULE_release_checks_epoch 14    /* Replicator::on_release */

#define NODES 3
#define ALL 7
#define NOBODY NODES
#ifndef MEMBERS
#define MEMBERS 2 /* Of the first in-sync set. */
#endif
#ifndef MESSAGES
#define MESSAGES 1 /* At most 4. */
#endif
#ifndef CHANGES
#define CHANGES 2 /* Of the placement. */
#endif
#ifndef LOSSES
#define LOSSES 1 /* Copies that are wiped or released. Crashes have no bound. */
#endif

/* Flags beside the messages of a copy. */
#define DAMAGED 16
#define INSTALLED 32

typedef Placement {
  byte epoch;
  byte primary;
  bit has_restarted; /* The primary is named in an incarnation that has ended. */
  byte in_sync
}

/* The controller. What no node can use any more is blanked, to merge states. */
Placement placed[CHANGES + 1];
byte version;
byte joining; /* The nodes that the primary's proposal, which is on its way, would add. */

typedef Node {
  byte view; /* The version that it has seen. */
  byte log;
  byte disk;

  bit leads;
  bit has_led;      /* In the epoch of its view. */
  byte joiners;     /* It has proposed to add these, and has seen no later version. */
  byte committed;
  byte safe[NODES]; /* What each backup has reported in its present conversation. */
  byte too_late;    /* For the checks: what was published here after a later primary had started. */

  byte follows;     /* The primary whose Install it has taken, while that conversation lasts. */
  byte release      /* The epoch of a Release that is on its way here. */
}
Node node[NODES];

bit has_begun;
byte published, losses;

/* For the checks alone. */
byte confirmed;
byte reported_lost;
byte newest_led; /* The highest epoch in which a primary has started. */

hidden byte i;
byte choice, other; /* Zero between steps. */

#define me node[_pid]
#define seen placed[me.view]
#define latest placed[version]
#define epoch_of(n) placed[node[n].view].epoch
#define others WITHOUT(ALL, _pid)
#define is_member HAS(seen.in_sync, _pid)
#define is_damaged (me.log & DAMAGED)
#define must_leave(set) (is_damaged && set != BIT(_pid) && KEEPS(RULE_damaged_stand_down))
#define appoints_me(placement) (placement.primary == _pid && HAS(placement.in_sync, _pid) \
  && (!placement.has_restarted || !KEEPS(RULE_lead_in_one_incarnation)))
#define may_swap (version < CHANGES && (me.view == version || !KEEPS(RULE_compare_and_swap)))

#define awaited (((KEEPS(RULE_wait_for_members) -> seen.in_sync : 0) | (KEEPS(RULE_wait_for_joiners) -> me.joiners : 0)) & others)
#define safe_on(n) (HAS(awaited, n) -> me.safe[n] : 255)
#define safe_here (KEEPS(RULE_primary_syncs_first) -> me.disk : 255)
#define committable (me.log & ~me.committed & safe_here & safe_on(0) & safe_on(1) & safe_on(2) & 15)

#define in_step(n) (WITHIN(INSTALLED | (KEEPS(RULE_join_only_in_step) -> me.committed : 0), me.safe[n]) << n)
#define may_join ((in_step(0) | in_step(1) | in_step(2)) & ~seen.in_sync)
#define unlisted (ALL & ~seen.in_sync & ~(KEEPS(RULE_release_only_unlisted) -> me.joiners : 0))

/* An Open waits until its receiver has seen what its sender has. */
#define listens_to(n) (me.follows == n || seen.epoch <= epoch_of(n) || !KEEPS(RULE_open_checks_epoch))
#define has_news(n) ((node[n].leads && listens_to(n) && (me.follows != n || me.log != node[n].log)) << n)
#define feeders ((has_news(0) | has_news(1) | has_news(2)) & others)

#define is_at(n, v) (node[n].view == v)
#define needs(n, v) (node[n].view < v || (is_at(n, v) && node[n].leads))

inline end_step() {
  d_step {
    for (i : 0 .. NODES - 1) {
      /* A copy that may be promoted has every confirmed message on disk, or knows of its damage. */
      assert(!HAS(latest.in_sync, i) || (node[i].disk & DAMAGED) || WITHIN(confirmed & ~reported_lost, node[i].disk));
      /* The newest primary has them all, unless it was the only member and has reported the loss. */
      assert(!node[i].leads || epoch_of(i) < newest_led || WITHIN(confirmed & ~reported_lost, node[i].log))
    }
    for (i : 0 .. version - 1) {
      if
      :: needs(0, i) || needs(1, i) || needs(2, i)
      :: else ->
        placed[i].epoch = (is_at(0, i) || is_at(1, i) || is_at(2, i) -> placed[i].epoch : 0);
        placed[i].primary = 0;
        placed[i].has_restarted = 0;
        placed[i].in_sync = 0
      fi
    }
    choice = 0;
    other = 0
  }
}

/* The version moves on, so a proposal that is still on its way can no longer succeed. */
inline swap(new_primary, new_set, begins_epoch) {
  placed[version + 1].epoch = latest.epoch + begins_epoch;
  placed[version + 1].primary = new_primary;
  placed[version + 1].has_restarted = latest.has_restarted && !begins_epoch;
  placed[version + 1].in_sync = new_set;
  version++;
  joining = 0
}

/* Any of the `candidates` stay or join, and any of those may be handed the log. */
inline swap_as_primary(proposer, candidates) {
  choice = WITHOUT(candidates, proposer);
  choose_part(choice);
  choice = choice | BIT(proposer);
  other = choice;
  choose_member(other);
  if
  :: other == latest.primary && choice == latest.in_sync -> skip
  :: else -> swap(other, choice, (other != latest.primary))
  fi
}

inline drop_feed(backup) {
  me.safe[backup] = 0;
  node[backup].follows = (node[backup].follows == _pid -> NOBODY : node[backup].follows)
}

inline stop_leading() {
  for (i : 0 .. NODES - 1) { drop_feed(i) }
  me.leads = 0;
  me.joiners = 0;
  me.committed = 0;
  me.too_late = 0
}

inline start_leading() {
  me.leads = 1;
  reported_lost = (is_damaged && seen.in_sync == BIT(_pid) -> BIT(published) - 1 : reported_lost);
  me.log = me.log & ~DAMAGED;
  newest_led = (seen.epoch > newest_led -> seen.epoch : newest_led)
}

/* Replicator::take_part. */
inline see_version(newer) {
  if
  :: placed[newer].epoch != seen.epoch ->
    stop_leading();
    me.has_led = 0;
    me.follows = (KEEPS(RULE_new_epoch_ends_backup) -> NOBODY : me.follows)
  :: else
  fi;
  me.joiners = (newer == me.view -> me.joiners : 0);
  me.view = newer;
  if
  :: appoints_me(seen) && !me.has_led ->
    me.has_led = 1;
    if :: must_leave(seen.in_sync) :: else -> start_leading() fi
  :: else
  fi
}

inline report() {
  if
  :: me.follows != NOBODY && (me.disk == me.log || !KEEPS(RULE_backup_syncs_first)) ->
    node[me.follows].safe[_pid] = me.log | INSTALLED
  :: else
  fi
}

active [NODES] proctype replica() provided (has_begun) {
end:
  do
  :: atomic { me.disk != me.log -> me.disk = me.log; report(); end_step() }
  :: atomic {
    me.view < version -> select (choice : me.view + 1 .. version);
    if :: appoints_me(placed[choice]) || placed[choice].epoch == me.release -> see_version(choice) :: else fi;
    end_step()
  }

  /* A primary. */
  :: atomic {
    me.leads && published < MESSAGES ->
    me.log = me.log | BIT(published);
    me.too_late = me.too_late | (seen.epoch < newest_led) << published;
    published++;
    end_step()
  }
  :: atomic {
    me.leads && committable ->
    choice = committable;
    choose_member(choice);
    /* Once a primary has started, no earlier one confirms anything new. */
    assert(!HAS(me.too_late, choice));
    me.committed = me.committed | BIT(choice);
    confirmed = confirmed | BIT(choice);
    end_step()
  }
  /* A proposal that adds nobody changes nothing until it arrives, so it is made then. */
  :: atomic { me.leads && may_swap -> swap_as_primary(_pid, seen.in_sync); end_step() }
  :: atomic {
    me.leads && may_swap && !me.joiners && may_join ->
    me.joiners = may_join;
    choose_part(me.joiners);
    joining = joining | me.joiners;
    end_step()
  }
  :: atomic {
    me.leads && losses < LOSSES && unlisted -> losses++;
    other = unlisted;
    choose_member(other);
    drop_feed(other);
    node[other].release = seen.epoch;
    end_step()
  }

  /* A backup: Open, Have, Stage and Install, or else the next records. A Release that this primary
   * sent earlier cannot arrive later. */
  :: atomic {
    feeders ->
    other = feeders;
    choose_member(other);
    if :: seen.epoch < epoch_of(other) -> see_version(node[other].view) :: else fi;
    me.release = (me.release == epoch_of(other) -> 0 : me.release);
    if
    :: me.follows = other; me.log = node[other].log; report()
    :: me.follows != other && !KEEPS(RULE_stage_before_install) -> me.log = 0
    fi;
    end_step()
  }
  :: atomic {
    me.release && !me.leads && (me.release == seen.epoch || !KEEPS(RULE_release_checks_epoch)) ->
    me.follows = NOBODY;
    me.log = 0;
    me.disk = 0;
    me.release = 0;
    end_step()
  }

  /* Replicator::wish_of: a claim, or a damaged copy's leaving. */
  :: atomic {
    version < CHANGES && (HAS(latest.in_sync, _pid) || !KEEPS(RULE_only_members_claim)) ->
    see_version(version);
    choice = seen.in_sync & others;
    if
    :: me.leads
    :: !me.leads && must_leave(seen.in_sync) -> swap(seen.primary, choice, 0)
    :: else -> choose_part(choice); swap(_pid, choice | BIT(_pid), 1)
    fi;
    end_step()
  }

  /* A power cut and a new boot, whose first view is current. */
  :: atomic {
    me.leads || me.log != me.disk || appoints_me(latest) ->
    stop_leading();
    me.follows = NOBODY;
    me.log = me.disk;
    me.has_led = 0;
    latest.has_restarted = latest.has_restarted || latest.primary == _pid;
    see_version(version);
    end_step()
  }
  /* The copy is wiped, and the store says that it is damaged. */
  :: atomic {
    losses < LOSSES -> losses++;
    me.log = DAMAGED;
    me.disk = DAMAGED;
    me.follows = NOBODY;
    if :: KEEPS(RULE_damaged_stand_down) -> stop_leading() :: else fi;
    end_step()
  }
  od
}

active proctype controller() {
  atomic {
    read_switch();
    latest.epoch = 1;
    latest.in_sync = BIT(MEMBERS) - 1;
    for (i : 0 .. NODES - 1) { node[i].follows = NOBODY }
    node[0].leads = 1;
    node[0].has_led = 1;
    newest_led = 1;
    has_begun = 1
  }
end:
  do
  :: atomic { joining -> swap_as_primary(latest.primary, latest.in_sync | joining); end_step() }
  od
}

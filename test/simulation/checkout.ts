// A git checkout in memory. Each step of a card may add one uncommitted file, named after the card.
const EMPTY_EXCERPT = { count: 0, first: [] }
const HEAD = { branch: 'main', commit: 'c0ffee0' }

export class SimulatedCheckout {
  #run
  #prng
  #exists
  #files = []
  /** The owners of files that a pause has told the user about: card ids, or `user`. */
  #reportedOwners = new Set()

  constructor(run, prng) {
    this.#run = run
    this.#prng = prng
    this.#exists = prng.nextBoolean(0.7)
    if (this.#exists && prng.nextBoolean(0.2)) this.#files.push('user.0')
  }

  findRoot = async () => (this.#exists ? '/checkout' : undefined)

  takeSnapshot = async () => {
    await this.#injectFaults()
    return { head: HEAD, fileDigests: String(this.#files.length) }
  }

  readChanges = async (_root, baseline) => {
    await this.#injectFaults()
    const first = this.#files.slice(Number(baseline?.fileDigests ?? 0))
    return {
      oldHead: HEAD,
      newHead: HEAD,
      commits: EMPTY_EXCERPT,
      committedFiles: EMPTY_EXCERPT,
      uncommittedFiles: { count: first.length, first },
      revertedFiles: EMPTY_EXCERPT,
      hasUnlistedChanges: false,
    }
  }

  onStepStart(card) {
    if (this.#exists && card && this.#prng.nextBoolean(0.4))
      this.#files.push(`${card.id}.${this.#files.length}`)
  }

  /** Returns true if the checkout's state is the reason for the pause. */
  onPause({ reason }) {
    const { oracle, chat } = this.#run
    const cardId = /(LX-\d+) is blocked and left changes/.exec(reason)?.[1]
    if (reason.includes('Git cannot read'))
      for (const { id, status } of chat.cards)
        if (status === 'blocked') this.#reportedOwners.add(id)
    const owner = reason.includes('uncommitted changes in') ? 'user' : cardId
    if (!owner) return false
    oracle.recordFeature(cardId ? 'a blocked card leaves changes' : 'the checkout starts dirty')
    oracle.assertInvariant(
      this.#hasFiles(owner),
      `a pause names changes that ${owner} did not make`,
    )
    this.#reportedOwners.add(owner)
    return true
  }

  /** Checks that the user knows of all work that `card` must not build on unasked. */
  onCardStart(card) {
    const { oracle, chat } = this.#run
    const blockedIds = chat.cards
      .filter((other) => other.status === 'blocked' && !oracle.userEditedCards.has(other))
      .map(({ id }) => id)
    for (const owner of ['user', ...blockedIds])
      oracle.assertInvariant(
        !this.#hasFiles(owner) || this.#reportedOwners.has(owner),
        `${card.id} began on top of the changes of ${owner}`,
      )
  }

  /** Checks that each card's row lists its own files and no others. */
  checkReport(report) {
    const { oracle } = this.#run
    for (const [row, cardId] of report.matchAll(
      /^\s*- `(LX-\d+):.*(?:\(no changes|\(uncommitted).*/gm,
    )) {
      const listed = [...row.matchAll(/`(\w+(?:-\d+)?\.\d+)`/g)].map(([, file]) => file)
      oracle.coverage.add("a card's changes are reported")
      oracle.assertInvariant(
        String(listed) === String(this.#listFiles(cardId).slice(0, 10)),
        `the report lists ${listed.join(', ')} for ${cardId}`,
      )
    }
  }

  #listFiles = (owner) => this.#files.filter((file) => file.startsWith(`${owner}.`))

  #hasFiles = (owner) => this.#listFiles(owner).length > 0

  async #injectFaults() {
    const { host, oracle, isFaultFree } = this.#run
    if (isFaultFree) return
    await host.sleep(this.#prng.pick([0, 0, 10, 300]))
    if (!this.#prng.nextBoolean(0.05)) return
    oracle.recordFeature('git fails')
    throw new Error('fatal: index file corrupt')
  }
}
